---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: retentionpolicies.memscope.dev
spec:
  group: memscope.dev
  names:
    categories:
    - memscope
    kind: RetentionPolicy
    listKind: RetentionPolicyList
    plural: retentionpolicies
    shortNames:
    - mpolicy
    singular: retentionpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.lastRun.completionTime
      name: Last Run
      type: date
    - jsonPath: .status.lastRun.result
      name: Result
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.cronJobName
      name: CronJob
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RetentionPolicy prunes old records from MemoryScopes on a schedule.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RetentionPolicySpec declares what is pruned, from which scopes,
              and when.
            properties:
              audit:
                description: Audit prunes audit events by their timestamp.
                properties:
                  maxAge:
                    description: |-
                      MaxAge is a positive whole number of hours (h), days (d), weeks (w) or
                      years of 365 days (y), such as 30d, and at most 100y.
                    maxLength: 12
                    type: string
                    x-kubernetes-validations:
                    - message: 'm could mean minutes or months, and the wrong guess
                        deletes data: use h, d, w or y, such as 180d'
                      rule: '!self.matches(''^[0-9]+[mM]$'')'
                    - message: must be a positive whole number followed by h, d, w
                        or y, such as 30d
                      rule: self.matches('^([1-9][0-9]*[hdwy]|[0-9]+[mM])$')
                    - message: must be at most 100y
                      rule: '!self.matches(''^[1-9][0-9]*[hdwy]$'') || int(self.substring(0,
                        size(self) - 1)) * (self.endsWith(''y'') ? 8760 : self.endsWith(''w'')
                        ? 168 : self.endsWith(''d'') ? 24 : 1) <= 876000'
                required:
                - maxAge
                type: object
              dryRun:
                description: DryRun makes each run report what it would delete, and
                  delete nothing.
                type: boolean
              memories:
                description: Memories prunes memories by their timestamp.
                properties:
                  maxAge:
                    description: |-
                      MaxAge is a positive whole number of hours (h), days (d), weeks (w) or
                      years of 365 days (y), such as 30d, and at most 100y.
                    maxLength: 12
                    type: string
                    x-kubernetes-validations:
                    - message: 'm could mean minutes or months, and the wrong guess
                        deletes data: use h, d, w or y, such as 180d'
                      rule: '!self.matches(''^[0-9]+[mM]$'')'
                    - message: must be a positive whole number followed by h, d, w
                        or y, such as 30d
                      rule: self.matches('^([1-9][0-9]*[hdwy]|[0-9]+[mM])$')
                    - message: must be at most 100y
                      rule: '!self.matches(''^[1-9][0-9]*[hdwy]$'') || int(self.substring(0,
                        size(self) - 1)) * (self.endsWith(''y'') ? 8760 : self.endsWith(''w'')
                        ? 168 : self.endsWith(''d'') ? 24 : 1) <= 876000'
                required:
                - maxAge
                type: object
              schedule:
                description: |-
                  Schedule is a cron line of five fields, such as "0 3 * * *", or a macro
                  such as "@daily".
                maxLength: 256
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: name the zone in timeZone, not with TZ= or CRON_TZ=
                  rule: '!self.contains(''TZ'')'
              scopeRefs:
                description: ScopeRefs names the scopes to prune, in the policy's
                  namespace.
                items:
                  description: ScopeReference names a MemoryScope in the same namespace.
                  properties:
                    name:
                      description: Name is the MemoryScope's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              selector:
                description: |-
                  Selector picks the scopes to prune by label, in the policy's namespace.
                  An empty selector picks them all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              sessions:
                description: Sessions prunes sessions by the time since their last
                  activity.
                properties:
                  maxAge:
                    description: |-
                      MaxAge is a positive whole number of hours (h), days (d), weeks (w) or
                      years of 365 days (y), such as 30d, and at most 100y.
                    maxLength: 12
                    type: string
                    x-kubernetes-validations:
                    - message: 'm could mean minutes or months, and the wrong guess
                        deletes data: use h, d, w or y, such as 180d'
                      rule: '!self.matches(''^[0-9]+[mM]$'')'
                    - message: must be a positive whole number followed by h, d, w
                        or y, such as 30d
                      rule: self.matches('^([1-9][0-9]*[hdwy]|[0-9]+[mM])$')
                    - message: must be at most 100y
                      rule: '!self.matches(''^[1-9][0-9]*[hdwy]$'') || int(self.substring(0,
                        size(self) - 1)) * (self.endsWith(''y'') ? 8760 : self.endsWith(''w'')
                        ? 168 : self.endsWith(''d'') ? 24 : 1) <= 876000'
                required:
                - maxAge
                type: object
              suspend:
                description: Suspend stops scheduled runs.
                type: boolean
              timeZone:
                default: UTC
                description: TimeZone is the IANA name of the schedule's zone, such
                  as Europe/Berlin.
                maxLength: 64
                minLength: 1
                type: string
            required:
            - schedule
            type: object
            x-kubernetes-validations:
            - message: set exactly one of scopeRefs and selector
              rule: has(self.scopeRefs) != has(self.selector)
            - message: set at least one of sessions, memories and audit
              rule: has(self.sessions) || has(self.memories) || has(self.audit)
          status:
            default:
              observedGeneration: -1
            description: RetentionPolicyStatus is what the operator last saw of a
              policy.
            properties:
              conditions:
                description: Conditions are Ready, Reconciling and Stalled, as kstatus
                  reads them.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cronJobName:
                description: CronJobName is the CronJob that runs the policy.
                type: string
              lastRun:
                description: LastRun is the outcome of the latest run.
                properties:
                  bytesFreed:
                    description: BytesFreed is the size of what was deleted.
                    format: int64
                    type: integer
                  completionTime:
                    description: CompletionTime is when the run ended.
                    format: date-time
                    type: string
                  dryRun:
                    description: DryRun is true when the counts are of what would
                      have been deleted.
                    type: boolean
                  jobName:
                    description: JobName is the Job behind the run, where it is known.
                    type: string
                  memoriesDeleted:
                    description: MemoriesDeleted counts memories, over all selected
                      scopes.
                    format: int64
                    type: integer
                  message:
                    description: Message gives the cause of a failure.
                    type: string
                  result:
                    description: Result is Succeeded or Failed.
                    enum:
                    - Succeeded
                    - Failed
                    type: string
                  sessionsDeleted:
                    description: SessionsDeleted counts sessions, over all selected
                      scopes.
                    format: int64
                    type: integer
                  startTime:
                    description: StartTime is when the run began.
                    format: date-time
                    type: string
                required:
                - result
                type: object
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that this status describes, or -1
                  before the operator has seen the policy.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
