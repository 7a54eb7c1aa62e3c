package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/memscope/memscope/internal/pause"
)

// quietFor is longer than any pause between the writes that one change sets off.
const quietFor = 4 * time.Second

// writeCounts is what the servers themselves have counted.
type writeCounts struct {
	// api has the API server's requests that write, refused ones too, by verb and resource. leases are apart from those.
	api    map[string]float64
	leases float64
	// raft is the length of Weaviate's Raft log, through which goes every change to a tenant or the collection.
	raft float64
}

var writeRequests = regexp.MustCompile(
	`(?m)^apiserver_request_total\{.*resource="(\w+)",.*subresource="(\w*)",verb="(POST|PUT|PATCH|APPLY|DELETE\w*)".*\} (\S+)$`)

func (f *fleet) countWrites(ctx context.Context) (counts writeCounts, _ error) {
	admin, err := rest.HTTPClientFor(f.Config)
	if err != nil {
		return counts, err
	}
	page, err := scrape(ctx, admin, f.Config.Host)
	if err != nil {
		return counts, err
	}
	counts.api = map[string]float64{}
	for _, series := range writeRequests.FindAllStringSubmatch(page, -1) {
		value, err := strconv.ParseFloat(series[4], 64)
		if err != nil {
			return counts, err
		}
		if series[1] == "leases" {
			counts.leases += value
		} else {
			counts.api[strings.TrimSuffix(series[3]+" "+series[1]+"/"+series[2], "/")] += value
		}
	}
	if len(counts.api) == 0 {
		return counts, errors.New("the API server's metrics show no write at all")
	}
	counts.raft, err = f.raftLength(ctx)
	return counts, err
}

func (f *fleet) raftLength(ctx context.Context) (float64, error) {
	reply, err := f.tenants.REST.RunREST(ctx, "/cluster/statistics", http.MethodGet, nil)
	if err != nil {
		return 0, err
	}
	var nodes struct {
		Statistics []struct{ Raft struct{ LastLogIndex string } }
	}
	if err := reply.DecodeBodyIntoTarget(&nodes); err != nil || len(nodes.Statistics) == 0 {
		return 0, fmt.Errorf("the statistics of Weaviate name no node: %s", reply.Body)
	}
	return strconv.ParseFloat(nodes.Statistics[0].Raft.LastLogIndex, 64)
}

func (c writeCounts) since(before writeCounts) writeCounts {
	made := writeCounts{api: map[string]float64{}, leases: c.leases - before.leases, raft: c.raft - before.raft}
	for request, total := range c.api {
		if total != before.api[request] {
			made.api[request] = total - before.api[request]
		}
	}
	return made
}

func (c writeCounts) apiWrites() (sum float64) {
	for _, total := range c.api {
		sum += total
	}
	return sum
}

// awaitQuiet returns the counts once they have stood still for a while.
func (f *fleet) awaitQuiet(ctx context.Context) (last writeCounts, _ error) {
	err := pollFor(ctx, "the writes to end", func(ctx context.Context) (bool, error) {
		if err := pause.For(ctx, quietFor); err != nil {
			return false, err
		}
		counts, err := f.countWrites(ctx)
		made := counts.since(last)
		last = counts
		return made.apiWrites()+made.raft == 0, err
	})
	return last, err
}

// objectLogs follows Weaviate's write-ahead logs, to which every write of an object appends before it is acknowledged.
type objectLogs struct {
	dir   string
	sizes map[string]int64
}

// grown returns the bytes that were appended since the last call. Call it often: a log that is flushed is removed.
func (l *objectLogs) grown() (bytes int64, _ error) {
	sizes := map[string]int64{}
	err := filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && filepath.Ext(path) == ".wal" {
			if info, err = entry.Info(); err == nil {
				sizes[path] = info.Size()
				bytes += max(0, info.Size()-l.sizes[path])
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	l.sizes = sizes
	return bytes, err
}
