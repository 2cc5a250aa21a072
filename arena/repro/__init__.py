"""An adapter's call as code that stands alone: a script for a bug report, or a set-up to paste."""
