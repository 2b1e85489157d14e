"""A web page that collects thermal votes."""
