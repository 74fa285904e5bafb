"""The store of files that lie between the stages."""
