// Package v1alpha1 declares the resources of the memscope.dev API group.
//
// +kubebuilder:object:generate=true
// +groupName=memscope.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the resources in this package.
var GroupVersion = schema.GroupVersion{Group: "memscope.dev", Version: "v1alpha1"}

// AddToScheme registers the resources in this package with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&MemoryScope{}, &MemoryScopeList{},
		&RetentionPolicy{}, &RetentionPolicyList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
