"""The contract of each kind of plugin, as checks that anyone can run on one."""
