"""The ways to run a vision-language model: vLLM, an OpenAI-compatible URL, or transformers."""
