"""Ed25519 keys, and the documents that they sign."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Annotated, Any, Self

import orjson
from pydantic import BaseModel, StringConstraints

from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.outside.permissions import Outside

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEY_FILE_NAME = "signing-key.pem"

Hex = Annotated[str, StringConstraints(pattern="^([0-9a-f]{2})*$")]
Hash = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class Part(BaseModel, frozen=True, strict=True, extra="forbid", defer_build=True):
    """Of a signed document. Nothing is converted or passed over, since the signature would not cover it."""


class Signed(Part, frozen=True):
    signature: Hex

    @property
    def message(self) -> bytes:
        """Each document names its format, so a signature for one kind is no good for another."""
        return orjson.dumps(self.model_dump(exclude={"signature"}), option=orjson.OPT_SORT_KEYS)

    @classmethod
    def sign(cls, key: "Ed25519PrivateKey", **fields: Any) -> Self:
        unsigned = cls(signature="", **fields)
        return unsigned.model_copy(update={"signature": key.sign(unsigned.message).hex()})

    def is_signed_by(self, public_key: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(public_key).verify(bytes.fromhex(self.signature), self.message)
        except InvalidSignature:
            return False
        return True

    def as_file(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


def private_key(outside: Outside) -> "Ed25519PrivateKey":
    """Made on first need. A message here may reach a caller, so none names the file."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    if outside.signing_key is None:
        raise Unavailable("This graph was opened with no signing key.")
    try:
        if not outside.signing_key.exists():
            new = Ed25519PrivateKey.generate()
            text = new.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
            create_once(outside.signing_key, text)
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            key = pem.load_pem_private_key(outside.signing_key.read_bytes(), None)
            if isinstance(key, Ed25519PrivateKey):
                return key
    except OSError as error:
        raise Unavailable(f"The file of CLAIMGRAPH_SIGNING_KEY cannot be used: {error.strerror}.") from None
    raise Unavailable("The file of CLAIMGRAPH_SIGNING_KEY is not an unencrypted Ed25519 private key in PEM.")


def public_pem(outside: Outside) -> bytes:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    return private_key(outside).public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def parse_public_key(data: bytes, name: str) -> bytes:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    with suppress(ValueError, UnsupportedAlgorithm):
        if isinstance(key := load_pem_public_key(data), Ed25519PublicKey):
            return key.public_bytes_raw()
    raise Invalid(f"{name} is not an Ed25519 public key in PEM. `claimgraph checkpoint` can write one.")


def create_once(path: Path, data: bytes) -> None:
    """A file that appears whole, with mode 0600. Of two processes that make it at once, the first wins."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix="claimgraph-", suffix=".partial") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, path)
