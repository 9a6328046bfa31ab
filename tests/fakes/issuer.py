"""RSA keys and signed identity tokens, for the fakes that are OpenID issuers."""

import time
import uuid
from functools import cache

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa


@cache
def key(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def key_set(*names):
    public = {name: jwt.algorithms.RSAAlgorithm.to_jwk(key(name).public_key(), as_dict=True) for name in names}
    return {"keys": [jwk | {"kid": name, "alg": "RS256", "use": "sig"} for name, jwk in public.items()]}


def sign(claims, name="issuer"):
    now = int(time.time())
    fresh = {"iat": now, "nbf": now - 5, "exp": now + 300, "jti": str(uuid.uuid4())}
    return jwt.encode(fresh | claims, key(name), "RS256", {"kid": name})
