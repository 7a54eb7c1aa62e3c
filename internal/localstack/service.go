package localstack

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memscope/memscope/internal/pause"
)

// A node joins the service after some probes in a row have passed, and leaves after some have failed.
const (
	probeInterval = 200 * time.Millisecond
	probesToJoin  = 2
	probesToLeave = 5
)

// Service gives the nodes of a Weaviate one address, as a Kubernetes Service does. Each connection goes to the
// next node that passes its readiness probe, and stays there. So a node that has just died still gets some.
type Service struct {
	URL, GRPC string

	stop    context.CancelFunc
	running sync.WaitGroup
	mutex   sync.Mutex
	members []*Weaviate
}

// StartService starts a service in front of nodes that are ready. With a certificate, it ends TLS on both ports.
func StartService(ctx context.Context, certificate *tls.Certificate, nodes ...*Weaviate) (*Service, error) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Service{stop: stop, members: slices.Clone(nodes)}
	rest, restErr := s.listen(ctx, certificate, "http/1.1", func(node *Weaviate) string { return strings.TrimPrefix(node.URL, "http://") })
	grpc, grpcErr := s.listen(ctx, certificate, "h2", func(node *Weaviate) string { return node.GRPC })
	if err := errors.Join(restErr, grpcErr); err != nil {
		s.Stop()
		return nil, err
	}
	s.URL, s.GRPC = "http://"+rest, grpc
	if certificate != nil {
		s.URL = "https://" + rest
	}
	for _, node := range nodes {
		s.running.Go(func() { s.probe(ctx, node) })
	}
	return s, nil
}

// Stop closes the ports and every connection.
func (s *Service) Stop() {
	s.stop()
	s.running.Wait()
}

func (s *Service) listen(ctx context.Context, certificate *tls.Certificate, protocol string, port func(*Weaviate) string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	if certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{protocol}})
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	s.running.Go(func() {
		for turn := 0; ; turn++ {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if node := s.pick(turn); node != nil {
				s.running.Go(func() { s.forward(ctx, client, port(node)) })
			} else {
				_ = client.Close()
			}
		}
	})
	return listener.Addr().String(), nil
}

func (s *Service) pick(turn int) *Weaviate {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.members) == 0 {
		return nil
	}
	return s.members[turn%len(s.members)]
}

func (s *Service) forward(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
		s.running.Go(func() {
			_, _ = io.Copy(ends[0], ends[1]) // However it ends, so does the connection.
			end()
		})
	}
	<-ctx.Done()
}

func (s *Service) probe(ctx context.Context, node *Weaviate) {
	passed, failed := probesToJoin, 0
	for pause.For(ctx, probeInterval) == nil {
		if isReady(ctx, node) {
			passed, failed = passed+1, 0
		} else {
			passed, failed = 0, failed+1
		}
		s.mutex.Lock()
		if passed >= probesToJoin && !slices.Contains(s.members, node) {
			s.members = append(s.members, node)
		} else if failed >= probesToLeave {
			s.members = slices.DeleteFunc(s.members, func(member *Weaviate) bool { return member == node })
		}
		s.mutex.Unlock()
	}
}

func isReady(ctx context.Context, node *Weaviate) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node.URL+"/v1/.well-known/ready", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
