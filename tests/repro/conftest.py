from tests.adapters.conftest import adapter  # noqa: F401
