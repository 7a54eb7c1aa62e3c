package tenant

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/weaviate/weaviate-go-client/v4/weaviate/fault"
	"github.com/weaviate/weaviate-go-client/v4/weaviate/schema"
	"github.com/weaviate/weaviate/entities/models"
)

// State is what Weaviate holds for a tenant.
type State string

// The states of a tenant.
const (
	Missing  State = "Missing"
	Active   State = "Active"
	Inactive State = "Inactive"
)

// ErrRefused means that Weaviate does not know the key, or does not let it make a call.
var ErrRefused = errors.New("refused the API key")

// Calls on a tenant that is changing state can hang.
const (
	readTimeout  = 5 * time.Second
	writeTimeout = 20 * time.Second
	listTimeout  = time.Minute
)

// ensuredFor is how long one look at the collection serves a burst of new tenants.
const ensuredFor = time.Second

// State looks a tenant up.
func (c *Cluster) State(ctx context.Context, name string) (State, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()

	// The client can only list all tenants, which would cost as much as there are scopes.
	var found models.Tenant
	err := c.get(ctx, "/schema/"+Collection+"/tenants/"+url.PathEscape(name), &found)
	switch StatusCode(err) {
	case http.StatusNotFound:
		return Missing, nil
	case http.StatusUnprocessableEntity:
		// Weaviate's answer when the collection itself is missing, among other causes.
		if exists, checkErr := c.CheckFormat(ctx); checkErr == nil && !exists {
			return Missing, nil
		}
	}
	if err != nil {
		return "", c.explain("reading tenant "+name, err)
	}
	return stateOf(found), nil
}

func stateOf(found models.Tenant) State {
	if found.ActivityStatus == models.TenantActivityStatusHOT || found.ActivityStatus == models.TenantActivityStatusACTIVE {
		return Active
	}
	return Inactive
}

// List returns the state of every tenant, by name. It loads none of them.
func (c *Cluster) List(ctx context.Context) (map[string]State, error) {
	// The short call goes first, so that a server which hangs is soon found out.
	short, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if exists, err := c.CheckFormat(short); !exists || err != nil {
		return nil, err
	}
	ctx, cancel = context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var found []models.Tenant
	if err := c.get(ctx, "/schema/"+Collection+"/tenants", &found); err != nil {
		return nil, c.explain("listing the tenants", err)
	}
	states := make(map[string]State, len(found))
	for _, one := range found {
		states[one.Name] = stateOf(one)
	}
	return states, nil
}

// Create makes an active tenant, and the collection if that is missing. It does not wake a tenant that exists.
func (c *Cluster) Create(ctx context.Context, name string) error {
	return c.create(ctx, name, true)
}

// CreateInactive is Create for a tenant that starts unloaded.
func (c *Cluster) CreateInactive(ctx context.Context, name string) error {
	return c.create(ctx, name, false)
}

func (c *Cluster) create(ctx context.Context, name string, active bool) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()

	add := schema.New(c.REST).TenantsCreator().WithClassName(Collection).WithTenants(inState(name, active)).Do
	if ensured := c.ensured.Load(); ensured != nil && time.Since(*ensured) < ensuredFor && add(ctx) == nil {
		return nil
	}
	if err := c.ensureCollection(ctx); err != nil {
		return err
	}
	c.ensured.Store(new(time.Now()))
	return c.explain("creating tenant "+name, add(ctx))
}

func inState(name string, active bool) models.Tenant {
	if active {
		return models.Tenant{Name: name, ActivityStatus: models.TenantActivityStatusACTIVE}
	}
	return models.Tenant{Name: name, ActivityStatus: models.TenantActivityStatusINACTIVE}
}

// SetActive loads a tenant, or unloads it and keeps its data.
func (c *Cluster) SetActive(ctx context.Context, name string, active bool) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()

	err := schema.New(c.REST).TenantsUpdater().WithClassName(Collection).WithTenants(inState(name, active)).Do(ctx)
	return c.explain("changing the state of tenant "+name, err)
}

// Delete removes a tenant with its data. A missing tenant is a success.
func (c *Cluster) Delete(ctx context.Context, name string) error {
	if state, err := c.State(ctx, name); err != nil || state == Missing {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()

	err := schema.New(c.REST).TenantsDeleter().WithClassName(Collection).WithTenants(name).Do(ctx)
	return c.explain("deleting tenant "+name, err)
}

// explain words an error for a status condition. An outage always reads the same, because the
// client's text holds ephemeral ports, and a message that changes would be written on every pass.
func (c *Cluster) explain(doing string, err error) error {
	failure, ok := errors.AsType[*fault.WeaviateClientError](err)
	switch {
	case err == nil:
		return nil
	case ok && failure.DerivedFromError != nil:
		cause := failure.DerivedFromError
		if refusal := distrust(cause); refusal != nil {
			return fmt.Errorf("%s: Weaviate at %s answers, but %w", doing, c.config.URL, refusal)
		}
		for errors.Unwrap(cause) != nil {
			cause = errors.Unwrap(cause)
		}
		return fmt.Errorf("%s: Weaviate at %s cannot be reached: %w", doing, c.config.URL, cause)
	case ok && (failure.StatusCode == http.StatusUnauthorized || failure.StatusCode == http.StatusForbidden):
		return fmt.Errorf("%s: Weaviate at %s %w: check MEMSCOPE_WEAVIATE_API_KEY", doing, c.config.URL, ErrRefused)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
