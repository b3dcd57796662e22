"""Words that tell how many clusters a change touches, or how hard. Each impact is added to the change's weight."""

from bot.analysis.phrases import Phrase, wording

NARROW = wording(
    -24, "feature", "is about something that few clusters use",
    Phrase("windows,winkernel,hns", r"\b(?:windows|winkernel|hns)\b", "on windows nodes.", "a time window."),
    Phrase("dra,resource,device", r"\bdra\b|dynamic ?resource ?allocation|resource ?(?:claim|slice)|partitionable",
           "dra drivers must sign in.", "drain the node."),
    Phrase("vsphere,vcenter,portworx,ceph,rbd,gluster,cinder,openstack,flocker,quobyte,storageos,scaleio,fluentd",
           r"vsphere|vcenter|portworx|ceph|\brbd\b|gluster|cinder|openstack|flocker|quobyte|storageos|scaleio|fluentd",
           "the portworx driver is gone.", "the csi driver is gone."),
    Phrase("downgrad", r"downgrad", "downgrading is not supported.", "upgrading is supported."),
)  # fmt: skip

PREVIEW = wording(
    -14, "feature", "is about an alpha",
    Phrase("alpha,experimental", r"(?<!\.)alpha(?!\.)|experimental",
           "the v1alpha1 kite is gone.", "the toys.alpha.kubernetes.io annotation is gone."),
)  # fmt: skip

SETTLES = wording(
    -22, "behavior", "leaves things as they were",
    Phrase("revert,kept,no longer has any effect,no action",
           r"^(?:[\w-]+: )?revert|\bis kept\b|no longer has any effect|no action (?:is )?required",
           "reverted the new anchor.", "set it to revert the anchor."),
)  # fmt: skip

WIDENING = (
    wording(
        16, "start", "says what stops",
        Phrase("start", r"(?:not|fails? to|refuses? to|unable to) start|start-?up fail",
               "nodes will not start on rafts.", "nodes start sooner."),
        Phrase("functional,unschedulable,unexpected,disrupt,downtime,outage,stop working",
               r"non-functional\.|unschedulable pods|unexpected behavio|disrupt(?!ion ?budget)|downtime|outage"
               r"|stop working",
               "this may lead to unschedulable pods.", "a disruption budget is shown."),
    ),
    wording(
        10, "requirement", "is about what every node runs on",
        Phrase("runtime,cri,cgroup,containerd,docker,kernel,iptables",
               r"container runtime|\bcri\b|cgroup|containerd|docker|kernel|iptables",
               "the container runtime must speak v9.", "a critical fix."),
    ),
    wording(
        10, "permission", "is about who may connect",
        Phrase("cert,credential,kubeconfig,rbac,permission,token,authoriz,tls,cipher,admin.conf",
               r"certificates?\b|credential|kubeconfig|\brbac\b|permissions?\b|tokens?\b|authoriz|\btls\b|cipher"
               r"|admin\.conf",
               "old certificates are refused.", "certain hulls are refused."),
    ),
    wording(
        6, "behavior", "is about ordinary workloads",
        Phrase("pod,container,secret,service,volume,probe,ingress,webhook,job,set,label,taint,image,dns",
               r"\b(?:pod|container|secret|service|volume|probe|ingress|webhook|(?:cron)?job|(?:stateful|daemon)set"
               r"|label|taint|image|dn)s?\b",
               "probes now time out.", "the tripod now folds."),
    ),
    # Upstream keeps a way back only where it expects someone to need it.
    wording(
        8, "default", "offers a way back",
        Phrase("enable,back,behavio,opt,=false,revert,temporar",
               r"re-?enable|turn it back|(?:old|previous|legacy|prior) behavio|opt[- ]out|=false|to revert|temporar",
               "it can be re-enabled for now.", "it can be enabled."),
    ),
)  # fmt: skip

RESTRICTS = wording(
    0, "rejection", "restricts or replaces something",
    Phrase("ensure,restrict,enforc,valid,verif,strict,prevent,deny,reject,authoriz,limit,requir,block,protect",
           r"^(?!relax).*(?:ensure|restrict|enforc|validat|verif|strict|prevent|deny|reject|authoriz|limit|requir"
           r"|block|protect)",
           "ensure that pulled images were paid for.", "relaxed validation of images."),
    Phrase("instead,migrat,no longer,disabl,remov,replac,legacy,order,stream,evict,kill,deprecat,transition,bound",
           r"instead|migrat|no longer|disabl|remov|replac|legacy|order|stream|evict|kill|deprecat|transition|bound ",
           "streams lists instead of paging them.", "adds a field to lists."),
)  # fmt: skip

# What a cluster may be known not to use, each with the words that show a note to be about something else as well.
TOPICS = {
    "windows": (
        Phrase("windows,winkernel,hns", r"\b(?:windows|winkernel|hns)\b", "on windows nodes.", "a time window."),
        Phrase("linux,unix,ipvs,tables,non-windows", r"linux|unix|ipvs|iptables|nftables|non-windows",
               "on linux and windows.", "on windows."),
    ),
    "ipvs": (
        Phrase("ipvs", r"\bipvs\b", "the ipvs mode is slow.", "the proxy is slow."),
        Phrase("tables,winkernel,windows", r"iptables|nftables|winkernel|windows",
               "in ipvs and iptables modes.", "in ipvs mode."),
    ),
    "dra": (
        Phrase("dra,resource", r"\bdra\b|dynamic ?resource ?allocation|resource ?(?:claim|slice)|resource\.k8s\.io",
               "dra drivers must sign in.", "drain the node."),
        Phrase("plugin,gate", r"device plugin|feature gates", "dra and device plugins.", "dra alone."),
    ),
    "kubeadm": (
        Phrase("kubeadm", r"^\W*(?:\w+:? ){0,3}kubeadm", "kubeadm: nodes join sooner.",
               "removed a flag of the kubelet, which kubeadm also sets."),
        Phrase("non-kubeadm", r"non-kubeadm", "kubeadm and non-kubeadm clusters.", "kubeadm clusters."),
    ),
}  # fmt: skip
