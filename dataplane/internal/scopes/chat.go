package scopes

import (
	"context"
	"reflect"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/embed/remote"
	"github.com/memscope/memscope/dataplane/internal/service"
)

// chooseChat settles a scope's chat model by the rules of the embedder openai. It lacks its key if that is in a Secret.
func (c chooser) chooseChat(scope *v1alpha1.MemoryScope) (chat.Config, error) {
	spec := scope.Spec.Chat
	provider, _ := remote.Lookup(remote.OpenAI)
	reached, _, err := c.reach(provider, "chat", spec.Endpoint, spec.APIKeySecretRef != nil)
	return chat.Config{Owner: Name(scope) + "/" + string(scope.UID), Endpoint: reached.endpoint, Key: reached.key, Model: spec.Model}, err
}

// chat returns a scope's settings for its chat model, or nil if it names none.
func (m *Models) chat(scope *v1alpha1.MemoryScope, readKey ReadKey) *service.Chat {
	spec := scope.Spec.Chat
	if spec == nil {
		return nil
	}
	return &service.Chat{Facts: spec.Facts, Model: func(ctx context.Context) (service.ChatModel, error) {
		config, err := m.chooser.chooseChat(scope)
		if err == nil && spec.APIKeySecretRef != nil {
			config.Key, err = readKey(ctx, scope, spec.APIKeySecretRef)
		}
		if err != nil {
			return nil, err
		}
		return m.chats.Model(config), nil
	}}
}

// Changed stops the work of a chat model that a scope no longer names. Background work has the settings of the last request.
func (o *Opener) Changed(before, after *v1alpha1.MemoryScope) {
	if !reflect.DeepEqual(before.Spec.Chat, after.Spec.Chat) || after.Spec.State == v1alpha1.StateInactive {
		o.service.ForgetChat(Name(after))
	}
}
