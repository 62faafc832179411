"""Reads the files of a project, in the working tree or in git, into validated models."""
