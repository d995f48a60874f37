"""Models as Ray Serve deployments."""
