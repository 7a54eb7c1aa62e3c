package v1alpha1

// Condition types of both kinds, with the meanings that kstatus gives them.
// Reconciling and Stalled are present only while true, and never together.
const (
	// ConditionReady is true when the object is as its spec declares.
	ConditionReady = "Ready"
	// ConditionReconciling is true while the operator expects to get there unaided.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when somebody has to step in.
	ConditionStalled = "Stalled"
)
