"""Reruns on the machine that ran the change. They borrow its toolchains and installed dependencies."""
