"""One folder for each feature. A feature imports only `core` and the features before it."""
