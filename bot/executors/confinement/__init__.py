"""Confines a rerun on Linux without root, and records what it accessed.

A denied access looks like any other test failure, and Landlock reports none to an unprivileged process. So a seccomp
supervisor decides and records each access, and Landlock is the backstop for system calls that it does not see.

`shell` runs in whyred. The other modules run in the launcher process and import only the standard library.
"""
