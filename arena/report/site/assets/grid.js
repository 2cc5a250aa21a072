// A grid that fits the page's width scrolls with the page, and its headings stick to the window.

for (const grid of document.querySelectorAll(".grid")) {
  const fit = () => grid.classList.toggle("fits", grid.firstElementChild.offsetWidth <= $("main").clientWidth);
  addEventListener("resize", fit);
  fit();
}
