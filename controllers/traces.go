package controllers

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// traced gives each pass a span, and its log lines the trace's id. With no provider it changes nothing.
func traced(provider trace.TracerProvider, kind string, reconciler reconcile.Reconciler) reconcile.Reconciler {
	if provider == nil {
		return reconciler
	}
	tracer := provider.Tracer("memscope")
	subject := map[string]string{scopeKind: "memscope.scope", policyKind: "memscope.policy"}[kind]
	return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		ctx, span := tracer.Start(ctx, "reconcile "+kind, trace.WithAttributes(attribute.String(subject, request.String())))
		defer func() { span.End() }() // Deferred itself, End would record the value of a panic.
		ctx = log.IntoContext(ctx, log.FromContext(ctx, "trace_id", span.SpanContext().TraceID().String()))
		result, err := reconciler.Reconcile(ctx, request)
		if err != nil {
			span.SetStatus(codes.Error, "")
		}
		return result, err
	})
}

// annotate adds the outcome to the pass's span.
func (o outcome) annotate(ctx context.Context) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetAttributes(attribute.Bool("memscope.ready", o.ready), attribute.String("memscope.reason", o.reason))
		// In an outage the roll call does the retrying, so the pass returns no error.
		if o.reason == reasonWeaviateUnavailable {
			span.SetStatus(codes.Error, "")
		}
	}
}
