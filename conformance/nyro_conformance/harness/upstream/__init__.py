"""The provider's side: it answers each call as the vendor would."""
