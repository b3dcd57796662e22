"""The `k8snotes` command."""
