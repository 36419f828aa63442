from hashlib import sha256

from claimgraph.graph.audit.merkle import GrowingTree, Tree, includes, leaf_hash


def by_definition(entries):
    """RFC 9162, section 2.1.1."""
    if len(entries) < 2:
        return sha256(b"".join(b"\0" + entry for entry in entries)).digest()
    half = 1 << (len(entries) - 1).bit_length() - 1
    return sha256(b"\1" + by_definition(entries[:half]) + by_definition(entries[half:])).digest()


def test_both_trees_give_the_defined_root_at_every_size():
    entries, growing = [], GrowingTree()
    for number in range(70):
        assert growing.root == Tree(map(leaf_hash, entries)).root == by_definition(entries)
        entries.append(bytes([number]))
        growing.add(leaf_hash(entries[-1]))


def test_a_proof_fits_its_own_leaf_and_place_only():
    for size in range(1, 20):
        leaves = [leaf_hash(bytes([number])) for number in range(size)]
        tree = Tree(leaves)
        for index, leaf in enumerate(leaves):
            proof = tree.proof(index)
            assert [n for n in range(-1, size + 2) if includes(tree.root, size, n, leaf, proof)] == [index]
            assert not includes(tree.root, size, index, leaf_hash(b"other"), proof)
            assert not includes(tree.root, size, index, leaf, [*proof, leaf])
            assert size == 1 or not includes(tree.root, size, index, leaf, proof[:-1])
