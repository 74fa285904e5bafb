"""Prints a `.env` file with new passwords and keys for docker-compose.yml."""

import base64
import secrets

for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "ADMIN_PASSWORD", "API_SECRET_KEY", "JWT_SECRET"):
    print(f"{name}={secrets.token_hex(32 if 'SECRET' in name else 12)}")
print(f"FERNET_KEY={base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()}")
