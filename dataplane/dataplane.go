// Package dataplane assembles the service that apps call: stores, models, scopes and the HTTP edge.
package dataplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/memscope/memscope/dataplane/internal/admission"
	"github.com/memscope/memscope/dataplane/internal/cluster"
	"github.com/memscope/memscope/dataplane/internal/console"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/holder"
	"github.com/memscope/memscope/dataplane/internal/httpapi"
	"github.com/memscope/memscope/dataplane/internal/mcp"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/standalone"
	"github.com/memscope/memscope/dataplane/internal/store/weaviate"
	"github.com/memscope/memscope/dataplane/internal/workflow"
	"github.com/memscope/memscope/internal/logging"
	"github.com/memscope/memscope/internal/manifest"
	"github.com/memscope/memscope/internal/tenant"
)

// shutdownTimeout is within the 30 seconds that Kubernetes allows a Pod by default.
const shutdownTimeout = 25 * time.Second

// Run serves until ctx ends, and then lets the requests under way finish.
func Run(ctx context.Context, options Options) error {
	options, err := options.complete()
	if err != nil {
		return err
	}
	models, err := scopes.NewModels(options.Embedding, local.Options{Dir: options.ModelDir, Progress: options.Progress})
	if err != nil {
		return err
	}
	defer models.Close()
	certificate, err := options.watchCertificate()
	if err != nil {
		return err
	}
	// First, so that a port in use is reported before a model is downloaded.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()

	a := assembly{Options: options, listener: listener.(*net.TCPListener), certificate: certificate, metrics: prometheus.NewRegistry()}
	a.opener = &scopes.Opener{Models: models, Quota: options.Quota, Log: options.Log}
	a.opener.Observe(a.metrics)
	if options.WeaviateURL != "" {
		a.weaviate, err = tenant.Connect(tenant.Config{
			URL: options.WeaviateURL, GRPC: options.WeaviateGRPC, APIKey: options.WeaviateAPIKey, CAFile: options.WeaviateCAFile,
		})
		if err != nil {
			return err
		}
		defer func() { _ = a.weaviate.Close() }()
		a.backend = weaviate.New(a.weaviate)
		defer a.backend.Close()
	}
	if options.Temporal.Address != "" {
		if a.temporal, err = workflow.Open(options.Temporal, options.Log); err != nil {
			return err
		}
		defer a.temporal.Close()
	}
	if options.Kubernetes != nil {
		return a.runInCluster(ctx)
	}
	return a.runStandalone(ctx)
}

// assembly is what both ways to run start from.
type assembly struct {
	Options
	listener    *net.TCPListener
	certificate *certwatcher.CertWatcher
	opener      *scopes.Opener
	weaviate    *tenant.Cluster
	backend     *weaviate.Backend
	temporal    *workflow.Temporal
	metrics     *prometheus.Registry
}

func (a assembly) runInCluster(ctx context.Context) error {
	directory, err := cluster.Open(ctx, cluster.Options{
		Config: a.Kubernetes, Weaviate: a.backend, Tenants: a.weaviate, Opener: a.opener, InstallID: a.InstallID, Log: a.Log,
	})
	if err != nil {
		return err
	}
	return a.serve(ctx, httpapi.Options{Directory: directory, Policies: directory, Console: console.New(directory)}, directory)
}

func (a assembly) runStandalone(ctx context.Context) (err error) {
	options := standalone.Options{Opener: a.opener, KeysDir: a.KeysDir, SecretsDir: a.SecretsDir, Log: a.Log}
	if options.Manifests, err = manifest.Load(a.Manifests...); err != nil {
		return err
	}
	// The bound address decides, whatever name --listen gave.
	address, _ := a.listener.Addr().(*net.TCPAddr)
	needsKeys := options.KeysDir == "" && !address.IP.IsLoopback()
	dataDir, err := a.dataDir()
	if err != nil && (needsKeys || a.weaviate == nil) {
		return err
	}
	if needsKeys {
		options.KeysDir = filepath.Join(dataDir, "keys")
	}

	if a.weaviate != nil {
		options.Storage = standalone.Tenants{Backend: a.backend, Cluster: a.weaviate, InstallID: a.InstallID}
	} else {
		folder, openErr := a.openFolder(ctx, dataDir)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, folder.Close()) }()
		removeNote, noteErr := a.note().Leave(dataDir)
		if noteErr != nil {
			// A full disk must not keep a server from starting, since it takes one to delete anything.
			a.Log.Error(noteErr, "memscope mcp will not find this server")
		}
		defer removeNote()
		options.Storage = folder
		a.Log.Info("storing in SQLite", "data", dataDir)
	}
	directory, err := standalone.Open(ctx, options)
	if err != nil {
		return err
	}
	return a.serve(ctx, httpapi.Options{Directory: directory, Console: console.New(directory), LoopbackOnly: options.KeysDir == ""}, directory)
}

// url is where the server listens.
func (a assembly) url() string {
	if a.certificate != nil {
		return "https://" + a.listener.Addr().String()
	}
	return "http://" + a.listener.Addr().String()
}

// note is for the other processes that want the data folder.
func (a assembly) note() holder.Note {
	if a.borrowed == nil {
		return holder.Note{URL: a.url()}
	}
	a.borrowed.note = holder.Private(a.url())
	return a.borrowed.note
}

// directory is what holds the scopes, either way.
type directory interface {
	Run(context.Context) error
	Visit(context.Context, service.Run, func(context.Context, *service.Scope) error) error
}

// runWorkflows returns what stops them. On Temporal that comes after the last request, which may be waiting for one.
func (a assembly) runWorkflows(ctx context.Context, visit service.Visit) (stop func()) {
	if a.temporal == nil {
		a.opener.RunWith(nil, visit)
		return func() {}
	}
	a.opener.RunWith(a.temporal, visit)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var worker sync.WaitGroup
	worker.Go(func() { a.temporal.Work(ctx, visit) })
	return func() { cancel(); worker.Wait() }
}

// serve runs the HTTP server beside the directory's and the scopes' own work.
func (a assembly) serve(ctx context.Context, api httpapi.Options, directory directory) error {
	api.Log, api.Metrics, api.Traces, api.MCP = a.Log, a.metrics, a.Traces, mcp.New(a.Version)
	api.Admission = admission.New(admission.Options{MemoryMiB: a.MemoryMiB, Metrics: a.metrics})
	handler := httpapi.New(api)
	if a.borrowed != nil {
		handler = a.borrowed.note.Guard(handler, a.borrowed.yield)
	}
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10, ErrorLog: logging.Standard(a.Log), ConnContext: admission.ConnContext,
		// ReadTimeout bounds a body that nobody reads. A handler that reads one lifts it afterwards.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	stopWorkflows := a.runWorkflows(ctx, directory.Visit)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return directory.Run(ctx) })
	group.Go(func() error { return a.opener.Run(ctx) })
	group.Go(func() error {
		if err := accept(server, api.Admission.Listener(a.listener), a.certificate); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		a.Log.Info("shutting down")
		deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		if server.Shutdown(deadline) != nil {
			a.Log.Info("cutting off the requests that are still running")
			return server.Close()
		}
		return nil
	})
	if a.certificate != nil {
		group.Go(func() error { return a.certificate.Start(ctx) })
	}
	if a.borrowed == nil {
		a.Log.Info("serving", "url", a.url(), "console", a.url()+console.Path, "embedder", a.Embedding.Default.Provider)
	}
	if a.Serving != nil {
		a.Serving(a.url())
	}
	err := group.Wait()
	stopWorkflows()
	if flushErr := a.opener.Flush(context.WithoutCancel(ctx)); flushErr != nil {
		a.Log.Error(flushErr, "the last audit events or embedding usage are not stored")
	}
	return err
}
