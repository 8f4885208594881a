;;;; What a form can ask of the agent. Each request is checked in kernel/extras/services.rs, and
;;;; answered in the other image by a function of agent/, such as SERVE-DATA for :DATA.

(%defprimitive %emit (text data-p) (error "Saved skills can only compute while they load."))
(%defprimitive %choose-model (name) (error "Only the user can change the model."))

(defmacro %ask (request &rest arguments)
  `(%answer (%serve ,request ,@arguments)))

(defun %answer (reply)
  (if (consp reply) (error "~a" (second reply)) reply))

;;; Data

;; The agent has the data, and hands it over when the model's code first names a variable.
(defvar agent:*files* (%latest-texts)
  "The latest texts from -f or a pipe, each as (name . text).")

(defvar *input* (%first-text) "The data that was piped to the agent, as a string.")

(defun %latest-texts ()
  (coerce (%ask :data) 'list))

(defun %first-text ()
  (if agent:*files* (cdr (car agent:*files*)) (%missing)))

(defun %renew-data ()
  "Data goes with its question, so it is fetched again when questions are taken away."
  (setf (%symbol-value 'agent:*files*) (ignore-errors (%latest-texts))
        (%symbol-value '*input*) (%first-text)))

(defvar %*emitted* nil "Has the call in progress written to stdout?")

(defun emit (text)
  "Write the string TEXT to the user's stdout, exactly as it is. Return NIL."
  (setq %*emitted* t)
  (%emit (%simple (%check text stringp string)) t))

(defun say (text &key to)
  "Under --think, write one line for people to read, addressed TO someone if that is given."
  (%ask :say (format nil "~@[~a: ~]~a" to text))
  text)

;;; Skills

(defun skills ()
  "Print the definitions that are kept, and the Markdown skills. Return how many there are."
  (let ((lines (append (mapcar #'cdr (%skill-lines)) (%lines (%ask :documents)))))
    (format t "~{~a~%~}" lines)
    (length lines)))

(defun skill (name)
  "Return the text of the Markdown skill called NAME."
  (let ((text (%ask :document (if (symbolp name) (string-downcase name) (string name)))))
    (incf %*result-room* (* 2 (length text))) ; instructions are of no use in part
    text))

;;; The transcript

(defun %messages-from (json)
  (shasht:read-json* :stream json :object-format :alist :array-format :list :null-value nil))

(defun transcript (start &optional (end start) &key branch)
  "Return the messages numbered START to END, of the memory or a BRANCH, each as (number . alist)."
  (loop for message in (%messages-from (%ask :transcript (min (%check-natural start) 1000000000)
                                             (min (%check-natural end) 1000000000)
                                             (and branch (string branch))))
        for number from start
        collect (cons number message)))

(defun search-transcript (text &key branch)
  "Return (number role excerpt) for the messages that hold TEXT in any case: the first 25 and the
last 25, if there are more."
  (%messages-from (%ask :search (string text) (and branch (string branch)))))

;;; Sub-agents, and rows

(defvar %*branches* nil "The names of the branches that the call in progress has made.")

(defun agent (task &key fork)
  "Give TASK to a sub-agent, which starts afresh or with FORK from this history. Return its answer."
  (%pass-on-model)
  (destructuring-bind (branch answer failure)
      (coerce (%ask :agent (%simple (%check task stringp string)) (and fork t)) 'list)
    (when branch
      (push branch %*branches*))
    (or answer (error "~a" failure))))

(defun %branches-note ()
  (format nil "Sub-agents: ~{~a~^, ~}. Read one with (transcript 0 99 :branch ~s)."
          (reverse %*branches*) (first %*branches*)))

(defun ask-each (prompts)
  "Put each string in the list PROMPTS to a model, with no tools and no history, several at a time.
Return the list of answers, with NIL for one that failed. A repeated prompt is not paid for again."
  (%pass-on-model)
  (let* ((rows (map 'list (lambda (it) (%simple (%check it stringp string))) prompts))
         (reply (%ask :rows rows)))
    (when (aref reply 1)
      (%remark "~d of ~d rows failed, and are NIL. The first reason: ~a"
               (count nil (aref reply 0)) (length rows) (aref reply 1)))
    (aref reply 0)))

;;; For the user to type

(defvar agent:*model* nil "The name of the model. Only a form that the user types can set it.")
(defvar %*model* nil "The name that Rust has.")

(defun %pass-on-model ()
  (unless (equal agent:*model* %*model*)
    (%choose-model (%simple (%check agent:*model* stringp string)))
    (setq %*model* agent:*model*)))

(defun agent:run (question)
  "Ask the agent QUESTION, and return its answer."
  (%pass-on-model)
  (%ask :run (%simple (%check question stringp string))))

(defun %print-reply (request)
  (write-line (%ask request))
  (unless (eq request :history)
    (%renew-data))
  nil)

(defun agent:new ()
  "Start a new conversation. The skills stay, and the old one can still be searched."
  (%print-reply :new))

(defun agent:undo ()
  "Take back the last question, and all that followed it."
  (%print-reply :undo))

(defun agent:history ()
  "Print the conversation."
  (%print-reply :history))

(defun agent:forget ()
  "Wipe the memory and the skills."
  (%print-reply :forget)
  (%forget-skills)
  nil)
