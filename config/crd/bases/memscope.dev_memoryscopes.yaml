---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: memoryscopes.memscope.dev
spec:
  group: memscope.dev
  names:
    categories:
    - memscope
    kind: MemoryScope
    listKind: MemoryScopeList
    plural: memoryscopes
    shortNames:
    - mscope
    singular: memoryscope
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .status.secretName
      name: Secret
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.tenant
      name: Tenant
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'MemoryScope is a project''s whole memory: the unit of isolation,
          quota and retention.'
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
            default: {}
            description: MemoryScopeSpec declares a scope. Every field is optional.
            properties:
              deletionPolicy:
                default: Retain
                description: |-
                  DeletionPolicy says what becomes of the data when the scope is deleted.
                  Retain keeps it for a later scope of the same namespace and name.
                  Delete destroys it.
                enum:
                - Retain
                - Delete
                type: string
              embedding:
                description: |-
                  Embedding chooses how text becomes vectors. Left out, the data plane's
                  default applies.
                properties:
                  provider:
                    description: |-
                      Provider is none for keyword search alone, or local for the model that
                      runs inside the data plane. Left out, the data plane's default applies.
                    enum:
                    - none
                    - local
                    type: string
                type: object
              isolation:
                default: Shared
                description: |-
                  Isolation is Shared to let a read span users, or PerUser to make every
                  read name one user.
                enum:
                - Shared
                - PerUser
                type: string
              state:
                default: Active
                description: |-
                  State is Active to serve requests, or Inactive to hibernate: the data is
                  kept on disk and unloaded.
                enum:
                - Active
                - Inactive
                type: string
              suspend:
                description: |-
                  Suspend stops the operator from changing the tenant and the Secret. The
                  scope is still served, and can still be deleted.
                type: boolean
            type: object
          status:
            default:
              observedGeneration: -1
            description: MemoryScopeStatus is what the operator last saw of a scope.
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
              keys:
                description: |-
                  Keys are the keys that open the scope. The data plane authenticates from
                  these hashes, so it needs no access to Secrets.
                items:
                  description: KeyStatus identifies a key without revealing it.
                  properties:
                    name:
                      description: Name tells the key from the scope's others. The
                        Secret's token is "admin".
                      type: string
                    sha256:
                      description: SHA256 is the hash of the key.
                      type: string
                  required:
                  - name
                  - sha256
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that this status describes, or -1
                  before the operator has seen the scope.
                format: int64
                type: integer
              secretName:
                description: SecretName is the Secret that holds the scope's url and
                  token.
                type: string
              tenant:
                description: Tenant is the Weaviate tenant that stores the scope,
                  set once it exists.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
