# The hook checks the whole repository, and not only the files of a commit. One object may refer to another in any file,
# and a commit that holds no Kubernetes configuration would be refused as input in which nothing was recognised.
- id: k8snotes
  name: k8snotes check
  description: 'Check the repository against a Kubernetes upgrade. Give the version that you run: args: [--from, "1.34"]'
  entry: k8snotes check .
  language: python
  pass_filenames: false
  # It runs for a commit that changes any file that `check` reads in a folder.
  files: |
    (?xi)
      \.(ya?ml|json|tpl|tmpl|gotmpl|j2|template|rules|manifest|service|conf|cfg|config|env|sh|bash|ps1|args|flags|txt
         |tf|tfvars|tofu|hcl|tftpl)$
    | (^|/)(config|user-?data|kube[a-z0-9-]*|cloud-controller-manager)$
