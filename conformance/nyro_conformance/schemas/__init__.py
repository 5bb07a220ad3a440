"""The schemas that were derived from the vendors' SDKs, and how a JSON value departs from one."""
