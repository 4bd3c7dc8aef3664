# No traffic to or from porthole's Pods, DNS included. Workers need none: attach does not use the Pod's network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: porthole-deny-all
spec:
  podSelector:
    matchExpressions:
      - { key: porthole.run, operator: Exists }
  policyTypes: [Ingress, Egress]
---
# Each run tests the policy above with a listening canary, which hangs up on whoever connects. Another canary must reach
# it, and no worker's Pod may. The listener admits all, so that only the worker's own seal can make the difference.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: porthole-canary
spec:
  podSelector:
    matchLabels: { porthole.role: canary }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 8080
  egress:
    - to:
        - podSelector:
            matchLabels: { porthole.role: canary }
      ports:
        - port: 8080
