#include "trace/kinds/kind_rules.h"

#include "base/pool.h"
#include "trace/kinds/words.h"

#include <pthread.h>

/* A name is cut into lower-case words at punctuation, digits and capitals. A pattern matches one word, or up
 * to KIND_PATTERN_WORDS neighbours joined: "batchnorm" finds batch_norm and BatchNorm, and "mm" does not find
 * "comm". A pattern that starts with ^ must be the whole name. The first rule that matches decides. */
struct kind_rule {
    enum kind kind;
    unsigned scopes;
    const char *patterns; /* separated by spaces */
};

enum { KIND_PATTERN_WORDS = 4, KIND_MAX_RULES = 64 };

#define TENSOR (SCOPE_OPERATOR | SCOPE_KERNEL)
#define HOST (SCOPE_OPERATOR | SCOPE_ANNOTATION | SCOPE_FRAME)

static const struct kind_rule rules[] = {
    {KIND_PARSING, SCOPE_COMPILER, "^source parse ^frontend"},
    {KIND_TEMPLATES, SCOPE_COMPILER, "instantiate instantiations instantiation"},
    {KIND_CODE_GENERATION, SCOPE_COMPILER, "codegen ^backend ^runpass ^optfunction ^optmodule ^runlooppass"},
    {KIND_OPTIMISATION, SCOPE_COMPILER, "pass passes optimizer analysis adaptor"},

    {KIND_INFERENCE, SCOPE_CALCULATOR, "inference"},
    {KIND_MEDIA, SCOPE_CALCULATOR, "video image overlay renderer opencv gl audio"},

    {KIND_WAIT, SCOPE_SYSTEM,
     "wait timedwait clockwait waitpid poll ppoll select pselect epoll sleep usleep nanosleep join accept futex pause sigwait "
     "mutexlock rdlock wrlock"},

    {KIND_SYNC, SCOPE_LAUNCH | HOST, "synchronize blockuntilready blockhostuntildone hsasignalwait"},
    {KIND_SETUP, SCOPE_LAUNCH | SCOPE_OPERATOR, "hipmoduleload cumoduleload"},
    {KIND_SETUP, SCOPE_LAUNCH,
     "moduleload libraryload ctxcreate primaryctxretain graphinstantiate ^cuinit ^hipinit"},
    {KIND_COPY, SCOPE_LAUNCH, "memcpy"},
    {KIND_MEMORY, SCOPE_LAUNCH, "malloc free alloc memset hostregister memmap memunmap memcreate"},

    {KIND_PROFILER, HOST, "starttrace stoptrace profilerpy recordfunctionenter recordfunctionexit"},
    /* Autograd's nodes are named after the operators that they call. */
    {KIND_AUTOGRAD, HOST,
     "evaluatefunction backward0 backward1 backward2 backward3 accumulategrad runbackward"},
    {KIND_COMMUNICATION, SCOPE_KERNEL | HOST,
     "nccl rccl hccl hcom oneccl xccl mscclpp msccl gloo c10d symmmem crossdevicereduce allreduce allgather reducescatter alltoall "
     "alltoallv all2all a2a sendrecv collectivepermute paramcomms broadcastcoalesced nvshmem nvshmemi rocshmem quickreduce "
     "userbuffers"},
    {KIND_DATA_LOADING, HOST,
     "dataloader dataloading dataset datapipe collate pinmemory loadbatch nextbatch getbatch loaddata "
     "iterator prefetchconsume prefetchproduce fetchpy"},
    {KIND_OPTIMIZER, SCOPE_KERNEL | HOST,
     "optimizer optimiser adam adamw sgd rmsprop adagrad adafactor applygradientdescent applymomentum zerograd clipgrad atenforeach multitensorapply"},
    /* A user's "compile" may as well run compiled code, so of annotations only the compilers' own count. */
    {KIND_COMPILATION, SCOPE_OPERATOR | SCOPE_ANNOTATION,
     "dynamotimed entireframecompile backendcompile xlacompile xlapass xlaautotuner"},
    {KIND_COMPILATION, SCOPE_OPERATOR, "compile compilation autotune autotuner codegen tracetojaxpr"},
    {KIND_SETUP, SCOPE_OPERATOR, "modelloading sessioninitialization"},
    {KIND_WAIT, HOST,
     "wait await sleep threadlock threadrlock selectpoll selectepoll selectorspy simplequeue acquiresemaphore workeridle "
     "pollpy ^unknownacquire"},
    {KIND_WAIT, SCOPE_KERNEL, "copydone slicedone asyncdone ^eventwait ^notifywait ^notifywaitsqe"},
    {KIND_RUNTIME, SCOPE_OPERATOR,
     "executor executable pjit pjrt thunk threadpool parsearguments handleinputs refmanager fencebefore fenceafter "
     "torchdynamo compiledregion compiledfunction compiledfxgraph dispatchmode ^functionrun eagerexecute eagerlocal "
     "eagerkernel kernelanddevice tfepy"},

    /* These come before the main kinds, whose words they may have too. */
    {KIND_COPY, TENSOR,
     "reshapeandcache storekvcache storekv appendpagedkv concatandcache setmlakvbuffer setkvbuffer"},
    {KIND_MEMORY, SCOPE_KERNEL, "rocclrfill ^fillbuffer"},
    {KIND_ELEMENTWISE, TENSOR, "rotary broadcastkernel"},
    {KIND_LOSS, TENSOR, "softmaxcrossentropy"},
    {KIND_SORT, SCOPE_KERNEL, "topkgating topksoftmax"},

    /* An epilogue, such as a bias or an activation, does not change the kind of the main work. */
    {KIND_ATTENTION, TENSOR,
     "attention attn sdpa fmha flashfwd flashbwd flashattn mha mla mmha xqa withkvcache pagedkvcache raggedkvcache "
     "mergestates mergestate fwdgroupedkernel fwdkernelstage ^fwdkernel bwdkerneldkdv bwdkerneldq rpabq"},
    {KIND_COPY, TENSOR,
     "nchwtonhwc nhwctonchw reorderinput reorderoutput batchedtranspose transposeplan nhwcaddpadding"},
    {KIND_INDEXING, TENSOR, "upsample"},
    {KIND_CONVOLUTION, TENSOR,
     "conv convolution convolve fprop dgrad wgrad winograd im2col col2im im2d2col col2im2d vol2col igemm scudnn "
     "hcudnn icudnn s884cudnn h884cudnn s1688cudnn h1688cudnn s16816cudnn dlopsbwdweight xdlopsbwdweight"},
    /* QuantizeLinear is no linear layer, but TensorRT fuses it with one. */
    {KIND_MATMUL, TENSOR, "matmul gemm"},
    {KIND_ELEMENTWISE, TENSOR, "quantizelinear dequantizelinear"},
    {KIND_MATMUL, TENSOR,
     "mulmat matmult mm bmm addmm addbmm baddbmm mv addmv sgemm dgemm hgemm bgemm qgemm cgemm zgemm gcgemm gemmk gemv gemvx "
     "gmm linear dot einsum tensordot cijk nvjet cublas cublaslt hipblaslt splitk splitkreduce marlin machete fusedmoe fmoe "
     "wvsplitk llgemm"},
    {KIND_SOFTMAX, TENSOR, "softmax"},
    {KIND_NORMALISATION, TENSOR,
     "layernorm batchnorm groupnorm instancenorm rmsnorm qknorm normalization normalize bnfw bnbw gammabeta lrn "
     "rowwisemoments computefusedparams lnfwd lnbwd"},
    {KIND_POOLING, TENSOR, "maxpool avgpool averagepool pooling reducewindow"},
    {KIND_LOSS, TENSOR, "loss crossentropy nll kldiv"},
    {KIND_INDEXING, SCOPE_KERNEL,
     "routing alignblocksize moealign moesorting experttokens unpermute moepermute dispatchlayout finalizekernel finalizemoe indices bucketize"},
    {KIND_SORT, TENSOR | SCOPE_FUNCTOR, "sort argsort topk mbtopk sbtopk unique searchsorted"},
    {KIND_RANDOM, TENSOR | SCOPE_FUNCTOR,
     "rand randn randint randperm random rng bernoulli uniform normal multinomial distribution threefry sampling"},
    {KIND_INDEXING, TENSOR | SCOPE_FUNCTOR,
     "embedding index indexing gather scatter maskedselect nonzero take onehot"},
    {KIND_COPY, TENSOR | SCOPE_FUNCTOR,
     "copy memcpy clone contiguous cat concat concatenate stack pad repeat tile roll flip cast convert deviceput "
     "^atento ^atentypeas ^atenitem localscalardense ^transpose dynamicupdateslice dynamicslice wrappedbroadcast "
     "methodto"},
    {KIND_REDUCTION, TENSOR,
     "reduce reduction sum cumsum mean var variance prod cumprod amax amin argmax argmin "
     "norm scan ^atenmax ^atenmin ^atenall ^atenany ^atenstd"},
    {KIND_ELEMENTWISE, TENSOR,
     "elementwise pointwise add addcmul addcdiv sub subtract rsub mul multiply div divide neg negate abs exp "
     "exponential expm log pow power sqrt rsqrt square reciprocal sin cos tan sinh cosh asin acos atan asinh acosh atanh "
     "tanh erf lgamma sigmoid relu gelu silu activation rope "
     "swiglu geglu swish elu prelu hardtanh hardswish hardsigmoid softplus threshold clamp clip lerp where maskedfill "
     "dropout eq ne lt le gt ge equal compare maximum minimum logical bitwise floor ceil round sign remainder "
     "isnan isinf tril triu fill zero quantize dequantize quant dequant arange iota"},
    {KIND_FUSION, TENSOR, "fusion fused"},
    {KIND_VIEW, SCOPE_OPERATOR,
     "view reshape ^atent transpose permute expand squeeze unsqueeze flatten unflatten slice select narrow split "
     "chunk unbind asstrided detach alias resolveconj resolveneg liftfresh bitcast shape resulttype"},
    {KIND_MEMORY, TENSOR, "empty zeros ones full resize memset alloc allocate malloc ^atenset scalartensor"},
    {KIND_COPY, SCOPE_KERNEL, "transpose slice broadcast"},
    {KIND_INDEXING, SCOPE_KERNEL, "permute"},
};

_Static_assert(COUNT_OF(rules) <= KIND_MAX_RULES, "a rule is a bit of a uint64_t");

/* The patterns of all rules, made once for the process. */
static struct {
    struct pool words;
    ARRAY(uint64_t) rules; /* by word, a bit for each rule that has it */
    size_t longest;
} patterns;

static void index_patterns(void)
{
    for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
        for (const char *word = rules[rule].patterns; *word; word += strspn(word, " ")) {
            size_t size = strcspn(word, " ");
            uint32_t id = pool_intern(&patterns.words, word, size);
            array_extend(&patterns.rules, (size_t)id + 1);
            patterns.rules.items[id] |= UINT64_C(1) << rule;
            patterns.longest = MAX(patterns.longest, size);
            word += size;
        }
    }
}

static uint64_t rules_with(const char *word, size_t size)
{
    uint32_t id = size <= patterns.longest ? pool_find(&patterns.words, word, size) : POOL_ABSENT;
    return id < patterns.rules.count ? patterns.rules.items[id] : 0;
}

enum kind kind_rules_match(struct slice name, enum name_scope scope, enum kind otherwise)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_patterns);

    struct words words;
    words_split(name, &words);
    uint64_t matches = rules_with(words.letters, words.starts[words.count]);
    for (size_t first = 0; first < words.count; first++) {
        for (size_t end = first + 1; end <= MIN(first + KIND_PATTERN_WORDS, words.count); end++)
            matches |=
                rules_with(words.letters + words.starts[first], words.starts[end] - words.starts[first]);
    }
    for (; matches; matches &= matches - 1) {
        const struct kind_rule *rule = &rules[__builtin_ctzll(matches)];
        if (rule->scopes & scope)
            return rule->kind;
    }
    return otherwise;
}
