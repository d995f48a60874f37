"""What runs an adapter: vLLM, an OpenAI-compatible URL, or transformers."""
