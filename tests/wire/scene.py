"""One person's private records, of every type that a route can name, under the names that examples use."""

from tests.client import cited, data


class Scene:
    """`ids` maps a name such as "obs_1" to a real id. Every private text holds the `canary`."""

    def __init__(self, owner, root, name, scopes=("*",)):
        self.owner, self.canary, self.ids = owner, f"canary{name}", {}
        self.person = owner.colleague(scopes, principal_id=name, principal_kind="human")
        self.folder = root / f"{self.canary}-notes"
        self.folder.mkdir(parents=True)
        self._organization()
        self.shared = set(self.ids)
        """The names of what every colleague may know of."""
        for part in (self._evidence, self._memories, self._conversation, self._files, self._work):
            part()
        self._notifications()

    def _post(self, path, /, **body):
        return data(self.person.post("/v1/" + path.format_map(self.ids), body))

    def _make(self, name, path, /, **body):
        self.ids[name] = self._post(path, **body)["id"]
        return self.ids[name]

    def _first(self, path, **query):
        return data(self.person.get("/v1/" + path.format_map(self.ids), **query))["items"][0]["id"]

    def _say(self, words):
        return f"{words} {self.canary}"

    def _organization(self):
        owner, person, ids = self.owner, self.person, self.ids
        ids["principal_1"], ids["key_1"] = person.principal_id, owner.colleague(["claims:read"]).key_id
        ids["principal_2"] = owner.principal_id
        ids["ws_1"] = data(owner.post("/v1/workspaces", name=f"Ringers {person.principal_id}"))[
            "workspace_id"
        ]
        joining = {"principal_id": person.principal_id, "principal_kind": "human", "role": "member"}
        ids["mbr_1"] = data(owner.post("/v1/memberships", workspace_id=ids["ws_1"], **joining))[
            "membership_id"
        ]
        if not data(owner.get("/v1/providers"))["items"]:
            for name in ("usual", "spare"):
                made = data(owner.post("/v1/providers", name=name, base_url="https://models.example.com/v1"))
                data(owner.post("/v1/routing/routes", name=name, provider_id=made["id"], model="small"))
            data(owner.post("/v1/routing/policy", route="usual"))
        for prefix, path in (("prov", "providers"), ("route", "routing/routes")):
            for n, each in enumerate(data(owner.get(f"/v1/{path}"))["items"], 1):
                ids[f"{prefix}_{n}"] = each["id"]
        ids["claim_3"] = person.claim(person.observe("The tower is open.", ref="notice"))

    def _evidence(self):
        person, ids, say = self.person, self.ids, self._say
        overdue = {"review_every_days": 1, "reviewed_at": "2020-01-01"}
        for name in ("space_1", "space_2", "space_3"):
            self._make(name, "spaces", name=say(name), type="area", visibility="private", area=overdue)
        self._post("spaces/{space_3}/archive")
        ids["survey_1"] = f"{self.canary}-survey"
        place = {"subject_id": ids["space_1"], "project_id": ids["space_1"]}
        private = {"visibility": "private", **place}
        ids["obs_1"] = person.observe(say("The bell has no cracks."), ref=ids["survey_1"], **private)
        for name, words in (("obs_2", "sounds cracked"), ("obs_3", "is cold"), ("obs_4", "is new")):
            ids[name] = person.observe(say(f"The bell {words}."), ref=say(name), **private)
        sound = say("The bell is sound.")
        ids["claim_1"] = person.claim(ids["obs_1"], contradicts=[ids["obs_2"]], statement=sound, **place)
        ids["claim_2"] = person.claim(ids["obs_1"], statement=say("The bell rings true."), **place)
        ids["ctx_1"] = self._post("context/compile", task=say("bell"), max_tokens=9000, **place)["context_id"]
        retraction = self._post("retractions", observation_ids=[ids["obs_4"]], reason=say("It is old."))
        ids["ret_1"] = retraction["retraction_id"]
        ids["evt_1"] = data(person.get("/v1/events", resource_id=ids["obs_1"]))["events"][0]["id"]
        decided = person.observe(say("We ring on Sundays."), kind="decision", ref=say("minutes"), **private)
        extracted = self._post("extractions", observation_ids=[decided], rules_only=True)
        ids["extr_1"], ids["prop_1"] = extracted["extraction"]["id"], extracted["proposals"][0]["id"]
        ids["obs_6"] = decided

    def _memories(self):
        ids = self.ids
        for name, doubts in (("mem_1", [ids["obs_2"]]), ("mem_2", []), ("mem_3", [])):
            sources = cited(supports=[ids["obs_1"]], contradicts=doubts)
            words = self._say(f"Ring the bell, {name}.")
            self._make(name, "memories", space_id=ids["space_1"], statement=words, sources=sources)
        self._post("memories/{mem_1}/accept")
        self._post("memories/{mem_2}/accept")

    def _conversation(self):
        space, say = self.ids["space_1"], self._say
        self._post("spaces/{space_1}/context-pack", entries=[{"role": "purpose", "text": say("To ring.")}])
        for name in ("res_1", "res_2", "res_3"):
            self._make(name, "resources", name=say(name), kind="book", visibility="private")
        self._make("rlink_1", "resources/{res_1}/relationships", space_id=space)
        self._post("resources/{res_2}/archive")
        self._post("nodes/{res_3}/deletion", mode="trash")
        for name in ("ses_1", "ses_2"):
            self._make(name, "sessions", title=say("Festival plans"), space_id=space)
        self._make("msg_1", "sessions/{ses_1}/messages", role="user", text=say("The festival is in May."))
        self._post("sessions/{ses_1}/summaries", text=say("A date was set."))
        self._post("sessions/{ses_2}/close")
        self._make("inbox_1", "inbox", text=say("Ask about the bell."))

    def _files(self):
        ids, say = self.ids, self._say
        space, ids["folder_1"] = ids["space_1"], self.folder.name
        for name in ("ropes", "stays", "wheel"):
            (self.folder / f"{name}.md").write_text(
                say(f"# {name}\n\nThe bell has [[ropes]], {name}. #{self.canary}")
            )
        self._make("src_1", "sources", name=say("Notes"), space_id=space, folder={"path": self.folder.name})
        self._post("sources/{src_1}/sync")
        records = data(self.person.get(f"/v1/sources/{ids['src_1']}/records"))["items"]
        ids["srec_1"], ids["obs_5"] = records[0]["id"], records[0]["observation_ids"][-1]
        self.person.claim(ids["obs_5"], statement=say("It has ropes."), subject_id=space, project_id=space)
        (self.folder / records[0]["native_id"]).write_text(say("# Ropes\n\nThe bell has chains."))
        self._post("sources/{src_1}/sync")
        self._make("src_2", "sources", name=say("Old"), space_id=space, folder={"path": self.folder.name})
        self._post("sources/{src_2}/archive")

        self._post("knowledge/index", space_id=space, folder=self.folder.name)
        for n, note in enumerate(data(self.person.get("/v1/knowledge", space_id=space))["items"], 1):
            ids[f"note_{n}"] = note["id"]
        self._post("knowledge/{note_1}/sources", sources=cited(contradicts=[ids["obs_2"]]))
        self._post("knowledge/{note_3}/delete")
        self._make(
            "rev_1",
            "knowledge",
            space_id=space,
            path=f"{self.folder.name}/ladder.md",
            text=say("# Ladder\n\nIt is oak."),
        )

    def _work(self):
        ids, say = self.ids, self._say
        for n in range(1, 6):
            self._make(f"tsk_{n}", "tasks", space_id=ids["space_1"], title=say("Rope"), goal=say("A rope."))
        self._make("plan_1", "tasks/{tsk_1}/plan", steps=[{"key": "order", "title": say("Order it")}])
        for n in range(1, 5):
            self._make(f"run_{n}", f"tasks/{{tsk_{n}}}/start", heartbeat_seconds=3600)
        ids["step_1"] = self._first("steps", run_id=ids["run_1"])
        hiring = {"worker_class": "buyer", "runtime_adapter": "script", "tool_grant": ["shop.order"]}
        for name in ("wrk_1", "wrk_2"):
            self._make(name, "runs/{run_1}/workers", **hiring)
        self._post("workers/{wrk_1}/start", contract_versions=[1])
        self._make("rres_1", "routing/resolve", run_id=ids["run_1"])
        using = {"tool": "shop.order", "risk": "R0", "arguments": {"note": say("Twenty metres")}}
        self._post("workers/{wrk_1}/tool-invocations", **using)
        ids["call_1"] = self._first("tool-invocations", run_id=ids["run_1"])
        self._make("steer_1", "workers/{wrk_1}/steer", instruction=say("Prefer flax."))
        for name in ("art_1", "art_2"):
            self._make(name, "artifacts", name=say(name), run_id=ids["run_1"])
        data(self.person.request("POST", f"/v1/artifacts/{ids['art_1']}/content", content=say("A rope.")))
        self._post("artifacts/{art_2}/archive")
        order = {"intent": say("Order"), "capability": "shop.order", "target": "shop/rope", "risk": "R2"}
        for n in (1, 2):
            begun = self._post(f"runs/{{run_{n}}}/effects", idempotency_key=f"rope{n}", **order)
            ids[f"eff_{n}"] = begun["effect"]["id"]
        self._post("effects/{eff_2}/finish", outcome="unknown")
        self._post("runs/{run_3}/cancel")
        self._post("tasks/{tsk_4}/pause")
        paying = {"capability": "shop.pay", "target": "shop", "risk": "R4", "consequence": say("It pays.")}
        self._make("apr_1", "approvals", run_id=ids["run_1"], **paying)

    def _notifications(self):
        self._post("notification-policy", muted_space_ids=[self.ids["space_3"]])
        self._make("nend_1", "notification-endpoints", name=self._say("Phone"), kind="device")
        self._make("ndel_1", "notification-endpoints/{nend_1}/test")
        self.ids["ntf_1"] = self._first("notifications")
