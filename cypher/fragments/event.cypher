// The fields of the event `e`, in order.
[e.sequence, toString(e.at), e.kind, e.actor_id, e.resource_type, e.resource_id, e.visibility, e.payload,
 e.causation_id, e.correlation_id, e.digests, e.previous]
