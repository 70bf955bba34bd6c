"""The xarray back end, which xarray imports through an entry point."""
