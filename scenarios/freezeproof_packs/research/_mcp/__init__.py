"""The tools of any research backend, served over the Model Context Protocol."""
