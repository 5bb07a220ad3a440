"""What OpenAI's two protocols, Chat and Responses, have in common. It is no codec."""
