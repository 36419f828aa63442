"""Shorthand for backing up, restoring and comparing whole stores."""

from contextlib import closing

from claimgraph.api.settings import Settings
from claimgraph.graph.formats.backup import restoring, saving
from claimgraph.graph.formats.backup.archive import Archive
from claimgraph.graph.store.protocol import EventSearch


def quietly(done, total):
    pass


def folder(path):
    return Settings(data=path, neo4j=None)


def back_up(settings, path, progress=quietly, **options):
    with settings.open_graph() as graph:
        return saving.back_up(graph, path, progress, **options)


def restore(settings, path, progress=quietly):
    archive = Archive(path)
    with closing(settings.open_store()) as store:
        restoring.restore(store, archive, archive.check(quietly), progress)


def everything(settings):
    held = {}
    with settings.open_graph() as graph:
        for org_id in graph.store.organizations():
            with graph.store.read(org_id) as session:
                # The note of a backup is made after it, and so is not in it.
                stored = (v for v in session.all_versions() if v.record.noun != "backup_note")
                versions = sorted((v.record.id, v.began, *v[1:]) for v in stored)
                edges = sorted(session.all_edges(), key=lambda version: (version.edge[:3], version.began))
                held[org_id] = session.head, versions, edges, [e for e, _ in session.events(EventSearch())]
    return held
