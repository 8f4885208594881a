;;;; Sub-agents. One is the same `run` on another file, a branch, whose first message names its
;;;; parent and the number of the message that it forked at.

(defvar %*forked* nil "Does the conversation in progress start from its parent's history?")

(defun %branch-path (name)
  (let ((folder (%beside %*memory* ".branches/")))
    (if folder (%join folder name ".json") "")))

(defun %existing-branch (name)
  (if (member (%join name ".json") (%folder-names (or (%beside %*memory* ".branches/") "/dev/null"))
              :test #'equal)
      (%branch-path name)
      (error "There is no branch called ~s." name)))

(defun %new-branch-name ()
  (loop for number from (1+ (length (%folder-names (%folder-of (%branch-path "")))))
        for name = (format nil "branch-~d" number)
        unless (%file-kind (%branch-path name)) return name))

(defun %sub-agent (task fork-p)
  (cond ((>= %*nesting* 3) (error "Sub-agents can nest only 3 deep. Do this task yourself."))
        ((<= %*steps-left* 0) (error "The requests for this question are used up (AGENT_STEPS)."))
        ((eq (%size (%trim-blanks task)) 0) (error "The task is empty.")))
  (%check-model-settings)
  (%with-lock
   (lambda ()
     (let ((name (%new-branch-name)) (opening (%branch-opening fork-p)))
       (unless (%no-memory-p)
         (%file "folder" (%folder-of (%branch-path name)))
         (%os "agent" "save" (%branch-path name) "[]") ; holds the name against deeper branches
         (push name %*branches*))
       (let ((%*nesting* (+ %*nesting* 1)) (%*forked* fork-p) (%*branches* nil) (%*stage* nil)
             (%*trouble* nil))
         (%converse (%branch-path name) task opening))))))

(defun %branch-opening (fork-p)
  "A fork copies what its parent was last sent, which is as much history as fits a request."
  (let* ((parent (if %*messages* %*path* %*memory*))
         (%*path* parent)
         (%*messages* (or %*messages* (%messages-of "")))
         (history (cond ((or (not fork-p) (eq (%size %*messages*) 0)) nil)
                        (%*view* (%ref %*view* 4))
                        (t (let ((%*view* nil)) (append (%view) (%unanswered-calls)))))))
    (cons (%message "system"
                    (if history
                        (%content-text (%parse-json (car history)))
                        (%join %system-prompt
                               " Another agent has given you a task: do it, and reply "
                               "with the result alone."))
                    "parent" (file-namestring parent) "forked_at" (%size %*messages*))
          (cdr history))))

(defun %with-branches (result)
  "Return the RESULT of a call, with the names of the branches that it made."
  (let ((names %*branches*))
    (setq %*branches* nil)
    (if names
        (format nil "~a~%[Sub-agents: ~{~a~^, ~}. Read one with (transcript 0 99 :branch ~s).]"
                result (reverse names) (car names))
        result)))
