"""Parts for building plugins, public for third parties too."""
