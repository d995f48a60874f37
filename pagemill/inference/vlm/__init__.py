"""Vision-language models: an adapter for each model, and a backend for each way to run one."""
