"""Vision-language models: `models` has an adapter for each, and `backends` the ways to run one."""
