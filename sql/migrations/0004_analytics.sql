-- What quality keeps of a run, and what analysts use: search, comments and a role.

-- Pages worth a look. It names inputs rather than URLs, so that `pagecut forget` has nothing to remove here.
CREATE TABLE run_examples (
    run_id       bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind         text NOT NULL CHECK (kind IN ('unsure', 'collapsed', 'jumped', 'failing')),
    position     bigint NOT NULL,
    words_before integer,
    words        integer,
    PRIMARY KEY (run_id, kind, position)
);

-- A host's last few runs, however many runs there are.
CREATE INDEX ON run_metrics (host, run_id) WHERE name = 'extracted';
