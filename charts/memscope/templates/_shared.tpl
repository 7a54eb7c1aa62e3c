{{/* The prefix of every object's name, with room for the longest suffix. */}}
{{- define "memscope.name" -}}
{{- contains "memscope" .Release.Name | ternary .Release.Name (printf "%s-memscope" .Release.Name) | trunc 47 | trimSuffix "-" -}}
{{- end }}

{{- define "memscope.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "memscope.dataplaneURL" -}}
{{ .Values.dataplane.url | default (printf "http://%s-dataplane.%s.svc:8080" (include "memscope.name" .) .Release.Namespace) }}
{{- end }}

{{/* A map as a flag takes it: key=value pairs on one line of CSV, or a lone pair as it is. */}}
{{- define "memscope.pairs" -}}
{{- $pairs := list }}
{{- range $key, $value := . }}
{{- $pair := printf "%s=%v" $key $value }}
{{- $lone := and (eq (len $) 1) (not (regexMatch "=.*=" $pair)) }}
{{- if and (not $lone) (regexMatch "[,\"]" $pair) }}{{ $pair = printf "\"%s\"" (replace "\"" "\"\"" $pair) }}{{ end }}
{{- $pairs = append $pairs $pair }}
{{- end }}
{{- join "," $pairs }}
{{- end }}

{{/* The templates below take (list $ COMPONENT). */}}

{{- define "memscope.labels" -}}
app.kubernetes.io/name: memscope
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* A Deployment under the restricted Pod Security level, as far as both components agree. */}}
{{- define "memscope.deployment" -}}
{{- $ := first . }}
{{- $values := get $.Values (last .) }}
{{- $name := printf "%s-%s" (include "memscope.name" $) (last .) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "memscope.labels" . | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      {{- include "memscope.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "memscope.labels" . | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with $values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with $values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      containers:
        - name: {{ last . }}
          image: {{ include "memscope.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [memscope]
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- end }}

{{/* Weaviate's API key, and the variables from the component's values. */}}
{{- define "memscope.env" -}}
{{- $ := first . -}}
{{- with $.Values.weaviate.apiKeySecret }}
{{- if .name }}
- name: MEMSCOPE_WEAVIATE_API_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote .name }}, key: {{ quote .key }}}
{{- end }}
{{- end }}
{{- with (get $.Values (last .)).env }}
{{ toYaml . }}
{{- end }}
{{- end }}
