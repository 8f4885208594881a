;;;; One turn. `run` in main.rs drives it, and calls the %AGENT- functions here at each point where
;;;; there is something to decide. A message comes from there as a symbol whose name is its JSON.

(defvar %*path* "" "The file of the conversation in progress: the memory, or a branch.")
(defvar %*messages* nil "Its messages, in a vector.")
(defvar %*main-messages* nil "Those of the outermost conversation, while a turn is in progress.")
(defvar %*opening* nil "The messages that it starts with, if it is new.")
(defvar %*stage* nil "Is :STORED once the model has replied, and so the question is in the file.")
(defvar %*answer* nil "Its answer, once there is one.")
(defvar %*nesting* 0 "How many sub-agents deep it is.")
(defvar %*steps-left* 0 "How many more requests this question may make, sub-agents included.")
(defvar %*calls* 0 "How many tool calls there have been.")

(defun %turn (question)
  "Take one turn on the memory, and return the answer."
  (%check-model-settings)
  (%with-lock (lambda ()
                (let ((%*main-messages* nil))
                  (unless (%no-memory-p)
                    (%check-writable %*memory*))
                  (%refill-allowance)
                  (%converse %*memory* question (list (%message "system" %system-prompt)))))))

(defun %refill-allowance ()
  (setq %*steps-left* %*steps* %*summaries-left* 10))

(defun %converse (path question opening)
  (setq %*trouble* nil %*stage* nil)
  (let* ((%*path* path) (%*opening* opening) (%*messages* nil) (%*answer* nil) (%*view* nil)
         (reply (%door 0 (list "agent" "run" path question))))
    (cond ((not (consp reply)) reply)
          ((not %*messages*) (%not-a-memory path (car reply)))
          ((or %*trouble* (not (%search "os error" (car reply) 0)))
           (%throw '%unhandled (car reply)))
          (t (%clear-draft path)
             (when (and %*answer* (eq %*nesting* 0) (not (eq %*mode* :think)))
               (%output-line %*answer*))
             (%fail :fatal "cannot save ~a: ~a" path (car reply))))))

(defun %note-messages (messages)
  (setq %*messages* (%list-to-object nil messages))
  (when (eq %*nesting* 0)
    (setq %*main-messages* %*messages*)))

(defun %agent-open (messages question)
  "Return the messages to add before the first request, as a JSON array."
  (%note-messages messages)
  (when (eq %*nesting* 0)
    (%load-skills)
    (%save-skills nil))
  (%join "["
         (%joined (%append (if messages (%unanswered-calls) %*opening*)
                           (list (%message "user" question)))
                  ",")
         "]"))

(defun %unanswered-calls ()
  "Return a result for each call that an interrupted run left without one."
  (let ((i (- (%size %*messages*) 1)) (answered nil))
    (%while (and (> i 0) (%role-p "tool" i))
      (push (%field (%parsed-message i) "tool_call_id") answered)
      (setq i (- i 1)))
    (%collecting
      (when (%has-calls-p (%message-text i))
        (dolist (call (%listed (%field (%parsed-message i) "tool_calls")))
          (unless (member (%field call "id") answered :test #'equal)
            (%collect (%message "tool"
                                (%join "ERROR: The run was interrupted. This call may have had "
                                       "some effect, and was not run again.")
                                "tool_call_id" (or (%field call "id") "")))))))))

(defun %agent-complete (messages)
  "Return the model's next message. Waiting for it does not count against a form's time."
  (%note-messages messages)
  (cond ((<= %*steps-left* 0)
         (%fail :passing "stopped after ~d request~:p with no answer (AGENT_STEPS). ~
                          The next question can go on from here." %*steps*))
        ((%over-budget-p) (%fail :passing "the budget is spent.")))
  (setq %*steps-left* (- %*steps-left* 1))
  (let* ((time-left (%time-left %for-ever))
         (message (%clean-message (%protect (%next-choice 6) (%time-left time-left)))))
    (setq %*stage* :stored)
    (setq %*answer*
          (and (not (%field message "tool_calls")) (%answer-text (%content-text message))))
    (%json-text message)))

(defun %answer-text (text)
  "Return TEXT without blank lines around it. Its first line keeps its indentation."
  (let ((indentation (%column (%slice text 0 (%skip-blanks text 0 (%size text))))))
    (%join (%repeat #\Space indentation) (%trim-blanks text))))

(defun %next-choice (tries)
  (let ((body (%request-body (%view) t)))
    (multiple-value-bind (choice kind reason) (%post body 5)
      (cond (choice)
            ((and (> tries 0) (eq kind :too-long) (%shrink-view (%tokens body)))
             (%complain "the request is too long for the model; sending less of the history.")
             (%next-choice (- tries 1)))
            ((and (eq kind :stale-thinking) (%drop-thinking)) (%next-choice (- tries 1)))
            (t (%fail (if (%memq kind '(:passing :silent)) :passing :fatal) "~a" reason))))))

(defun %agent-answer ()
  %*answer*)

;;; Running a call

(defvar %*branches* nil "The names of the branches that the call in progress has made.")
(defvar %*outer-time* nil "For each call in progress, the time that the form around it had left.")

(defun %model (function text)
  "Call one of the library's functions in the model's image, with ample time to do it in."
  (%model-within (+ 5000 (%milliseconds %*timeout*)) function text))

(defun %model-within (milliseconds function text)
  (let* ((outer (%time-left milliseconds)) (reply (%door 0 (list "agent" "lisp" function text))))
    (%time-left outer)
    (if (consp reply) (list (%limit-message (car reply) milliseconds)) reply)))

(defun %limit-message (limit milliseconds)
  (cond ((equal limit "time")
         (format nil "Out of time: stopped after ~f seconds (AGENT_TIMEOUT)."
                 (/ milliseconds 1000)))
        ((equal limit "stack") "Control stack exhausted (400 MiB): the recursion may be endless.")
        ((equal limit "heap") "Heap exhausted: Lisp data may take at most 1 GiB of memory.")
        ((eq (%size limit) 0) "Attempt to return or go to a block or a tag that has been left.")
        (t limit)))

(defun %stopped-result (message)
  (let ((result (%model "%STOPPED" message)))
    (if (consp result) (%join "ERROR: " message) result)))

(defun %evaluate (source)
  "Run forms that a person typed, as a tool call would."
  (%refill-allowance)
  (let ((result (%model-within (%milliseconds %*timeout*) "%TOPLEVEL" source)))
    (%with-branches (if (consp result) (%stopped-result (car result)) result))))

(defun %fault-in (call)
  (cdr (assoc (%field call "id") %*faults* :test #'equal)))

(defun %agent-form (json)
  "Return the source to run for a tool call, and start its clock."
  (let* ((call (%parse-json json))
         (form (if (and %*faults* (%fault-in call)) "" (%call-form call))))
    (setq %*calls* (+ %*calls* 1))
    (push (%time-left (%milliseconds %*timeout*)) %*outer-time*)
    form))

(defun %agent-stop (limit)
  (%stopped-result (%limit-message limit (%milliseconds %*timeout*))))

(defun %agent-result (json result)
  "Return the message that answers a tool call."
  (let* ((call (%parse-json json))
         (fault (and %*faults* (%fault-in call)))
         (result (if fault (%join "ERROR: " fault) (%with-branches (%clip result 17000)))))
    (%time-left (pop %*outer-time*))
    (when fault
      (setq %*faults* (remove fault %*faults* :key #'cdr)))
    (%trace (if fault "(not run)" (%call-form call)) result)
    (%save-skills (eq %*mode* :eval))
    (%message "tool" result "tool_call_id" (%field call "id"))))
