// Package v1beta1 holds VPC, Subnet, InternetGateway, RouteTable and SecurityGroup.
//
// +groupName=ec2.aws.crossplane.io
// +kubebuilder:object:generate=true
package v1beta1
