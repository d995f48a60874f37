"""What runs a dialect: vLLM, an OpenAI-compatible URL, or transformers."""
