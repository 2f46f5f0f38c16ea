"""Crash-tests a program as it is: no contract, only its commits, its calls and how it ends."""
