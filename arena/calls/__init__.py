"""Measures the calls that a project's own code makes, at the sites that `project.sites` lists.

A `Stage` holds a confined copy of the project. A `Driver` runs steps of its code there, while a
`Listener` answers each request and `tying` finds the site that it is from. `reaching` searches for
steps that send a site's request, `replies` runs them again with bad replies, and `reading` is the
second resort. They all report to one `Ledger`, in the order that `measure` gives.
"""
