# Installing the package is enough to load the plugin. Listing it as well, as many projects do, must be harmless.
pytest_plugins = ["pytest_datasets_core", "pytester"]
