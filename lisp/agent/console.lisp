;;;; What the user sees. Answers go to stdout and everything else to stderr.

(defvar %*trouble* nil "How the latest turn failed: :FATAL, :PASSING, or NIL if not in Lisp.")

(defun %fail (kind control &rest arguments)
  "End the turn. KIND says whether to try again later could help."
  (setq %*trouble* kind)
  (%throw '%unhandled (format nil "~?" control arguments)))

(defun %visible (text)
  "Return TEXT with its control characters, which could steer a terminal, spelt out."
  (let ((out (%object t)) (start 0) (i -1))
    (%while (< (setq i (+ i 1)) (%size text))
      (let ((code (%id (%ref text i))))
        (when (if (< code 32)
                  (not (or (eq code 10) (eq code 9)
                           (and (eq code 13) (eq (%search %newline text i) (+ i 1)))))
                  (and (>= code 127) (< code 160)))
          (%add (%extend out text start i) (%join (%make t #\\ #\x) (%small-digits code 16 2)))
          (setq start (+ i 1)))))
    (%extend out text start (%size text))))

(defun %output-line (text)
  "Print TEXT. A reader that has left, as HEAD does, ends the run quietly."
  (let ((reply (%door %for-ever (list "agent" "stdout" (%join (%visible text) %newline)))))
    (when (consp reply)
      (if (%search "Broken pipe" (car reply) 0)
          (%throw '%exit 0)
          (%fail :fatal "cannot write to stdout: ~a" (car reply))))))

(defun %tell-user (text)
  (%door %for-ever (list "agent" "stderr" (%join (%visible text) %newline))))

(defun %complain (text)
  (%tell-user (%join "lisp-agent: " text)))

(defun %notice (control &rest arguments)
  (%complain (format nil "~?" control arguments)))

(defun %one-line (text limit)
  (let ((line (%joined (%split (%slice text 0 (min (%size text) (* 4 limit)))
                               (list #\Space #\Newline (code-char 9) (code-char 13)) t)
                       " ")))
    (if (or (> (%size line) limit) (> (%size text) (* 4 limit)))
        (%join (%slice line 0 (min limit (%size line))) " ...")
        line)))

(defun %trace (form result)
  "Show a tool call on one short line. Of a definition, the head is enough."
  (let ((head (and (%starts-with-p "(defun " form) (%search ")" form 0))))
    (%tell-user (%join (%repeat #\Space (* 2 (+ %*nesting* 1))) "⤷ "
                       (if head
                           (%join (%one-line (%slice form 0 (+ head 1)) 60) " ...)")
                           (%one-line form 60))
                       " => " (%one-line result 60)))))

(defvar %*usage* nil "Since it was last shown: (tokens-in cached tokens-out cost), each or NIL.")
(defvar %*spent* 0 "The reported cost of this whole run, in dollars.")

(defun %add-usage (usage)
  (let ((parts (%map (lambda (it) (and (realp it) it))
                     (list (%field usage "prompt_tokens")
                           (%field usage "prompt_tokens_details" "cached_tokens")
                           (%field usage "completion_tokens")
                           (%field usage "cost")))))
    (setq %*spent* (+ %*spent* (or (fourth parts) 0)))
    (setq %*usage* (%map (lambda (new)
                           (let ((old (pop %*usage*)))
                             (if (and old new) (+ old new) (or old new))))
                         parts))))

(defun %report-usage ()
  (let ((usage %*usage*))
    (setq %*usage* nil)
    (when (or (first usage) (third usage) (fourth usage))
      (%tell-user (%usage-line usage)))))

(defun %usage-line (usage)
  (destructuring-bind (in cached out cost) usage
    (format nil "  [~d tokens in~@[ (~d cached)~], ~d out~@[, $~,4f~]]"
            (or in 0) (and cached (> cached 0) cached) (or out 0) cost)))
