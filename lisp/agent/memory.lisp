;;;; Where the memory lives, its lock, and the files beside it. `recall` and `remember` in main.rs
;;;; do the reading and the writing.

(defvar %*memory* (%memory-path (%setting "AGENT_MEMORY" "memory.json"))
  "The path of the memory, past any symbolic links, or empty if there is to be none.")

(defun %follow-links (path hops)
  (let ((target (and (< hops 40) (%os-or-nil "files" "link" path))))
    (cond ((not target) path)
          ((%starts-with-p "/" target) (%follow-links target (+ hops 1)))
          (t (%follow-links (%join (%folder-of path) target) (+ hops 1))))))

(defun %memory-path (path)
  (let ((kind (%file-kind path)))
    (cond ((eq kind :device) "")
          ((or (%memq kind '(:folder :other)) (%ends-with-p "/" path))
           (%fail :fatal "the memory ~a is not a file." path))
          (t (%follow-links (if (%search "/" path 0) path (%join "./" path)) 0)))))

(defun %no-memory-p ()
  (eq (%size %*memory*) 0))

(defun %beside (path suffix)
  "Return the name of a file that goes with the memory at PATH, or NIL if there is no memory."
  (cond ((eq (%size path) 0) nil)
        ((%ends-with-p ".json" path) (%join (%slice path 0 (- (%size path) 5)) suffix))
        (t (%join path suffix))))

(defun %read-text (path)
  "Return the text of a file that a person may have saved, or NIL if there is no such file."
  (let ((reply (and path (%door %for-ever (list "files" "read" path)))))
    (cond ((not (consp reply))
           (and reply (if (%starts-with-p (%make t (code-char 65279)) reply)
                          (%from reply 1)
                          (%reply-text reply))))
          ((%file-kind path) (%fail :fatal "cannot read ~a: ~a" path (car reply))))))

(defun %clear-draft (path)
  "Remove what a save that was killed, or that failed, has left."
  (%os-or-nil "files" "delete" (%join path ".tmp")))

(defun %save-text (path text)
  "Save a file beside the memory as safely as the memory. Return true, or else say why not."
  (let* ((path (%follow-links path 0))
         (reply (progn (%clear-draft path) (%door %for-ever (list "agent" "save" path text)))))
    (when (consp reply)
      (%clear-draft path)
      (%notice "cannot save ~a: ~a" path (car reply)))
    (not (consp reply))))

(defun %check-writable (path)
  (flet ((try (&rest words)
           (let ((reply (%door %for-ever (cons "files" words))))
             (when (consp reply)
               (%clear-draft path)
               (%fail :fatal "the memory ~a cannot be written: ~a" path (car reply))))))
    (%clear-draft path)
    (try "write" (%join path ".tmp") "[]")
    (%clear-draft path)
    (when (%file-kind path)
      (try "add" path ""))))

;;; The lock is the kernel's, on a file of its own, so it is let go however the process ends.

(defvar %*locked* nil "Is the lock held?")
(defvar %*guarded* nil "The function to call once it is.")

(defun %agent-locked ()
  (let ((%*locked* t) (function %*guarded*))
    (setq %*guarded* nil)
    (funcall function)))

(defun %with-lock (function)
  "Call FUNCTION, which returns a string, with no other process at work on the memory."
  (if (or %*locked* (%no-memory-p))
      (funcall function)
      (let ((%*guarded* function) (waited nil) (reply nil))
        (%os-or-nil "files" "folder" (%folder-of %*memory*))
        (%while (and (consp (setq reply (%door 0 (list "agent" "lock" (%join %*memory* ".lock")))))
                     %*guarded*)
          (unless (%search "would block" (car reply) 0)
            (%fail :fatal "the memory ~a cannot be written: ~a" %*memory* (car reply)))
          (unless waited
            (setq waited (%notice "waiting for another run to finish with ~a." %*memory*)))
          (%door 25 '("sleep")))
        (if (consp reply) (%throw '%unhandled (car reply)) reply))))

;;; Reading and wiping

(defvar %*recalled* nil)

(defun %agent-recalled (messages)
  (setq %*recalled* messages)
  "")

(defun %not-a-memory (path reason)
  (%fail :fatal "~a cannot be read as a memory, and is left as it is: ~a" path reason))

(defun %recall (path)
  "Return the messages in the file at PATH, each as the name of a symbol."
  (let* ((%*recalled* nil) (reply (%door 0 (list "agent" "recall" path))))
    (if (consp reply) (%not-a-memory path (car reply)) %*recalled*)))

(defun %forget ()
  (when (%file-kind (%folder-of %*memory*))
    (%with-lock
     (lambda ()
       (%recall %*memory*)
       (let ((branches (%beside %*memory* ".branches/")))
         (dolist (path `(,@(%map (lambda (name) (%join branches name)) (%folder-names branches))
                         ,branches ,(%beside %*memory* ".summaries.json")
                         ,(%beside %*memory* ".skills.lisp") ,(%join %*memory* ".tmp")
                         ,%*memory*))
           (when (%file-kind path)
             (%file "delete" path))))
       "")))
  "Memory wiped.")
